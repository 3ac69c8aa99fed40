"""oTree's settings, for running this checkout as an ordinary oTree project.

The checkout is then the study folder: put a study.toml here to change currency, rooms and the like.
"""

import sys
from pathlib import Path

from games.errors import InputError
from lab.settings import otree_settings

try:
    globals().update(otree_settings(Path(__file__).parent))
except InputError as error:
    sys.exit(f"Error: {error}")
