"""Times synthgen against its peers: `python -m benchmarks --help`. experiments/ measures quality instead."""

import os

# Nothing is sent anywhere, by this process or by any that it starts.
os.environ.update(NO_ALBUMENTATIONS_UPDATE="1", DVC_NO_ANALYTICS="1", HF_HUB_DISABLE_TELEMETRY="1")
