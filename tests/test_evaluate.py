"""synthgen evaluate with the reference classifier."""

import json
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from evaluate_fixtures import CORNERS, PHOTOS, SIGNS, corners, evaluate, photos, sign_photos, trains_on
from PIL import Image

__all__ = ["evaluate", "photos", "sign_photos"]  # fixtures


def test_says_which_stream_helps_which_hurts_and_which_is_noise(evaluate, write):
    for folder, classes in (
        ("half", ["nw", "se"]),
        ("again", ["nw", "se"]),
        ("rest", ["ne", "sw"]),
        ("wrong", CORNERS),
    ):
        corners(folder, classes)
    corners("test", CORNERS, each=10)
    write(
        "r.yaml",
        """
        name: r
        sources:
          half: {format: folders, path: half}
          again: {format: folders, path: again}
          rest: {format: folders, path: rest}
          wrong: {format: folders, path: wrong, class_map: {nw: se, se: nw, ne: sw, sw: ne}}
        splits:
          train: [{from: half}, {from: again}, {from: rest}, {from: wrong, copies: 20}]
        arms: {base: [half], same: [half, again], "[bold]more": [half, rest], mislabelled: [half, wrong]}
        """,
    )
    lines = evaluate(steps=25, seeds=3, as_json=False).splitlines()

    def line(start):
        return next(line for line in lines if line.startswith(start))

    assert line("base ").split()[1] == "50.0%"
    assert line("same against base").endswith("adding again: the difference is within noise")
    assert line("[bold]more against base").endswith("adding rest helps")
    assert line("mislabelled against base").endswith("adding wrong hurts")
    assert line("nw ").split() == ["nw", "0.0%", "10", "se", "(100%)"]


def test_default_arms_start_from_photos_that_the_recipe_lists_only_augmented(evaluate, write, sign_photos):
    sections = PHOTOS[PHOTOS.index("    sources") : PHOTOS.index("    splits")]
    write("r.yaml", SIGNS + "        - {from: photos, copies: 2, augment: soft}\n" + sections)
    report = evaluate()
    assert trains_on(report) == {
        "real": "photos",
        "classical": "photos+soft",
        "plus_near": "photos+soft, near",
        "plus_far": "photos+soft, far",
        "everything": "near, far, photos+soft",
    }
    adds = {(found["arm"], found["against"]): found["adds"] for found in report["comparisons"]}
    assert adds["plus_far", "classical"] == adds["everything", "plus_near"] == ["far"]
    assert {found["verdict"] for found in report["comparisons"]} == {"untested"}
    near = report["quality"]["streams"]["near"]
    assert (near["samples"], near["near_copies"]) == (40, 0)
    assert 0.6 < near["diversity"] < 1.6


def test_without_real_data_each_generator_is_an_arm_and_distances_follow_the_look(evaluate, write, sign_photos):
    write("r.yaml", SIGNS)
    text = evaluate(as_json=False)
    assert "fixed random convolutions" in text and "FID" not in text
    alike = evaluate()
    assert trains_on(alike) == {"only_near": "near", "only_far": "far", "everything": "near, far"}
    for path in Path("test").glob("*/*"):
        Image.fromarray(255 - np.asarray(Image.open(path))).save(path)
    near, inverted = (report["quality"]["streams"]["near"] for report in (alike, evaluate()))
    assert near["near_copies"] is None
    assert inverted["frechet"] > 2 * near["frechet"] and inverted["kernel"] > 2 * abs(near["kernel"])


def test_counts_generated_samples_that_copy_a_training_photo(cli, evaluate, write, sign_photos, read_samples):
    write("r.yaml", SIGNS + "        - {from: photos}\n    sources: {photos: {format: folders, path: photos}}")
    cli("build", "r.yaml", "--out", "out")
    rendered = [sample for sample in read_samples("out") if sample["json"]["stream"] == "near"]
    for sample in rendered[:10]:
        Image.fromarray(sample["jpg"]).save(f"photos/{sample['json']['class']}/{sample['__key__']}.png")
    streams = evaluate()["quality"]["streams"]
    assert (streams["near"]["near_copies"], streams["far"]["near_copies"]) == (0.25, 0)


def test_any_number_of_workers_gives_the_same_report(evaluate, photos):
    corners("test", CORNERS, each=20)
    corners("photos", CORNERS)
    one, two = (evaluate(seeds=2, workers=workers) for workers in (1, 2))
    assert one == two
    assert len(set(one["arms"]["real"]["by_seed"] + one["arms"]["classical"]["by_seed"])) > 1


def test_the_test_split_is_the_default_and_training_keeps_to_its_own_side(evaluate, write):
    corners("photos", each=12)
    recipe = PHOTOS.replace("path: photos", "path: photos, split: {train: 0.75, test: 0.25}")
    write("r.yaml", recipe + "      test: [{from: photos, copies: 2}]")
    report = evaluate(test=None)
    assert (report["setup"]["test_images"], report["setup"]["test_groups"]) == (12, 6)
    assert list(report["arms"]) == ["real", "classical"]


def test_arms_drop_streams_that_are_off_and_leave_the_dataset_alone(cli, evaluate, photos, write, snapshot):
    recipe = PHOTOS.replace(
        "sources:", "vars: {more: null}\n    sources:\n      more: {format: folders, path: '${more}'}"
    )
    write("r.yaml", recipe := recipe + "        - {from: more}\n")
    cli("build", "r.yaml", "--out", "without")
    write("r.yaml", recipe + "    arms: {gone: [more], soft: [photos+soft, more], both: [photos, photos+soft]}")
    cli("build", "r.yaml", "--out", "with")
    assert snapshot("with") == snapshot("without")
    assert trains_on(evaluate()) == {"soft": "photos+soft", "both": "photos, photos+soft"}


def test_check_locates_mistakes_in_arms(cli, photos, write):
    write("r.yaml", PHOTOS + "    arms:\n      a: [photos+sofft]\n      b: [photos, photos]\n      c: photos\n")
    first, second, third = cli("check", "r.yaml", code=2).err.splitlines()
    assert first == "r.yaml:10: arms.a.0: the train split has no entry 'photos+sofft'. Did you mean 'photos+soft'?"
    assert second == "r.yaml:11: arms.b.1: lists 'photos' twice."
    assert third.startswith("r.yaml:12: arms.c: should be a list")


def test_refuses_copies_of_training_photos(evaluate, photos):
    shutil.copy("photos/nw/0.png", "test/se/same.png")
    Image.open("photos/nw/1.png").save("test/nw/encoded.jpg", quality=80)
    Image.open("photos/se/2.png").resize((50, 50)).save("test/se/resized.png")
    error = evaluate("--out", "out", code=2)
    assert "(3 of its 19)" in error
    for copy, photo in (("se/same.png", "nw/0"), ("nw/encoded.jpg", "nw/1"), ("se/resized.png", "se/2")):
        assert f"{copy} is a copy of {photo}.png of the source 'photos'" in error
    assert not Path("out/evaluation").exists()


def test_refuses_a_copy_of_a_generated_sample(cli, evaluate, write, sign_photos, read_samples):
    write("r.yaml", SIGNS)
    cli("build", "r.yaml", "--out", "out")
    sample = next(sample for sample in read_samples("out") if sample["json"]["stream"] == "far")
    Image.fromarray(sample["jpg"]).resize((64, 64)).save("test/stop/leak.jpg", quality=90)
    assert "stop/leak.jpg is a copy of a sample of 'far'" in evaluate("--out", "out", code=2)


def test_photos_that_only_fed_a_generator_are_the_baseline_and_may_not_be_tested_on(evaluate, write, sign_photos):
    write(
        "r.yaml",
        """
        name: r
        sources: {photos: {format: folders, path: photos}}
        generators: {gan: {type: dcgan, train_on: [photos], size: 32, steps: 1}}
        splits: {train: [{from: gan, count: 8}]}
        """,
    )
    assert trains_on(evaluate()) == {"real": "photos", "plus_gan": "photos, gan", "everything": "gan"}
    shutil.copy(next(Path("photos/stop").iterdir()), "test/stop/leak.png")
    assert "stop/leak.png is a copy of stop/" in evaluate(code=2)


def test_reports_a_shared_track_and_classes_on_one_side_only(evaluate, photos):
    corners("photos", ["nw"], each=2, name="00007_0000{}.png")
    corners("test", ["nw"], each=3, name="00007_0002{}.png")
    corners("photos", ["ne"])
    corners("test", ["sw"], each=5)
    report = evaluate()
    left_out, unscored, shared = report["notes"]
    assert left_out == "Left out 5 test images, of classes that the dataset lacks: sw."
    assert unscored == "Not scored, for lack of test images: ne."
    assert "3 test images share a drive or track" in shared and "nw/00007" in shared
    assert (report["setup"]["test_images"], report["setup"]["test_groups"]) == (19, 17)


def test_different_real_signs_are_not_taken_for_copies(evaluate, write, shared):
    write("r.yaml", PHOTOS.replace("path: photos", f"path: {shared / 'signs/germany/photos'}"))
    report = evaluate(test=shared / "signs/germany/test")
    assert (report["setup"]["test_images"], report["notes"]) == (4210, [])


@pytest.mark.parametrize(
    ("options", "test", "message"),
    [
        ([], None, "has no split 'test'"),
        ([], "tests", "Did you mean 'test'?"),
        ([], "test/nw", "this image has no class"),
        ([], "strangers", "none of its classes is in the dataset"),
        (["--out", "test/out"], "test", "lies inside --test"),
        (["--size", 64], "test", "none was given"),
        (["--learning-rate", 0], "test", "should be above 0"),
        (["--learning-rate", 1e30], "test", "Training diverged"),
        (["--set", "splits={fit: [{from: photos}]}"], "test", "the split 'train', which this recipe lacks"),
        (["--model", "mine.pth"], "test", "this is a pickle"),
        (["--model", "mine.safetensors"], "test", "does not exist"),
        (["--model", "resnet81"], "test", "neither a file nor a pretrained timm model"),
        (["--features", "resnet18"], "test", "Without a connection, give a folder"),
    ],
)
def test_bad_input_is_explained(evaluate, photos, options, test, message):
    corners("strangers", ["ne"], each=1)
    assert message in evaluate(*options, test=test, steps=4, code=2)


def test_a_recipe_without_labels_is_refused(evaluate, write, photos):
    write("r.yaml", "name: r\nsources: {s: {format: images, path: photos}}\nsplits: {train: [{from: s}]}")
    assert "samples of 'train' have no class or mask or boxes" in evaluate(code=2)


def test_help_and_recipe_errors_do_not_import_torch(shell, write):
    write("r.yaml", "name: r")
    script = "import atexit, sys; atexit.register(lambda: print('torch' in sys.modules))\n"
    script += "from synthgen.cli.main import main; main()"
    for argument, code in (("--help", 0), ("r.yaml", 2)):
        assert shell(sys.executable, "-c", script, "evaluate", argument, code=code).out.split()[-1] == "False"


def test_dvc_compares_versions_which_trials_leave_alone_and_a_clone_reproduces(
    project, evaluate, photos, shell, snapshot, monkeypatch
):
    Path(".gitignore").write_text("/test\n")
    corners("test", ["ne"])
    first = evaluate(steps=12)["arms"]["real"]["accuracy"]
    shell("git", "add", ".")
    shell("git", "commit", "-m", "First")
    versioned = snapshot("stores/metrics")
    evaluate("--set", "seed=5")
    evaluate("--out", "../elsewhere")
    assert snapshot("stores/metrics") == versioned
    assert not shell("git", "status", "--porcelain").out

    corners("photos", ["ne"])
    evaluate(steps=1)
    changes = json.loads(shell("dvc", "metrics", "diff", "--json").out)["stores/metrics/r/arms/metrics.json"]
    assert changes["accuracy.real"]["old"] == first == 1
    assert changes["accuracy.real"]["diff"] < 0
    assert changes["setup.test_classes"] == {"old": 2, "new": 3, "diff": 1}
    plots = json.loads(shell("dvc", "plots", "diff", "--json").out)
    assert "errors" not in plots
    revisions = {Path(name).stem: set(plot[0]["revisions"]) for name, plot in plots["data"].items()}
    assert revisions == {name: {"HEAD", "workspace"} for name in ("arms", "classes", "confusion")}

    shell("git", "clone", ".", "../clone")
    monkeypatch.chdir("../clone")
    shell("dvc", "repro")
    assert snapshot("stores/metrics") == versioned


def test_photos_of_other_classes_leave_the_real_arm_nothing_to_learn(evaluate, write, make_folders, artwork):
    make_folders("pets")
    make_folders("test", ["stop"])
    write(
        "r.yaml",
        """
        name: r
        sources: {pets: {format: folders, path: pets}}
        generators:
          drawn: {type: render_signs, artwork: artwork}
          noisy: {type: adversarial, from: drawn, train_on: pets, method: noise}
        splits: {train: [{from: noisy, count: 4}]}
        output: {image: png}
        """,
    )
    assert "'pets' has none of the dataset's classes" in evaluate(code=2)
