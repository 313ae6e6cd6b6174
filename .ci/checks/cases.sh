#!/usr/bin/env bash
# Known faults with their right results, and what earlier releases stored and offered.
set -euo pipefail
# shellcheck source=.ci/lib.sh
source .ci/lib.sh
has_fixtures_for "cases.sh, the known faults and earlier releases" || exit 0

export CTX_BIN="$bin"
python3 "$CTX_FIXTURES/tools/cases.py" merges sync edits server agents setup logs web
python3 "$CTX_FIXTURES/tools/faults.py" clones work secrets answers hosts rules recall upkeep
# Earlier releases listed a page as removed that had come and gone in the time asked for.
python3 "$CTX_FIXTURES/tools/released.py" '/v1/repos/team/changes?since=2020-01-01'
