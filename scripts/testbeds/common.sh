#!/bin/bash
# What the test beds' scripts share. Each starts in the folder that it is to fill.
set -euo pipefail

project=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
# shellcheck source=scripts/apt.sh
source "$project/scripts/apt.sh"

say() {
	printf '  %-6s %s\n' SETUP "$*" >&3
}

# A folder is ready once it holds a note of what it was made from, which is written last.
is_ready() {
	[[ -f $1/.ready && $(<"$1/.ready") == "$2" ]]
}

mark_ready() {
	echo "$2" >"$1/.ready"
}
