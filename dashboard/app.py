"""The dashboard's entry point: `streamlit run dashboard/app.py`."""

import sys
from pathlib import Path

# Streamlit adds only this script's own folder, in a checkout and in an installed wheel alike.
ROOT = str(Path(__file__).resolve().parents[1])
if ROOT not in sys.path:
    sys.path.insert(0, ROOT)

# Each visitor runs this script in a thread of their own. With a single import, the first one loads
# the whole package and the others wait. Importing its modules one by one here could deadlock.
from dashboard import shell  # noqa: E402

shell.show_app()
