"""The README and every guide, from start to end."""

import pytest
from docs_fixtures import PAGES, inputs, user  # noqa: F401


@pytest.mark.parametrize("page", [page for page in PAGES if page == "README.md" or "/guides/" in page])
def test_following_it_ends_in_sound_datasets(page, user, cli):  # noqa: F811
    user.follow(page)
    datasets = [index.parent for index in user.home.glob("**/stores/datasets/*/index.json")]
    assert datasets
    for dataset in datasets:
        cli("verify", dataset, "--workers", 1)
