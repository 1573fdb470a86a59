#!/bin/bash
# What the test beds' scripts share. Each starts in the folder that it is to fill.
set -euo pipefail

# shellcheck disable=SC2034 # for the scripts that source this one
project=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")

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

# Enters a folder that is removed on exit.
enter_scratch() {
	scratch=$(mktemp -d)
	trap 'rm -rf "$scratch"' EXIT
	cd "$scratch"
}

# Fills the array `apt` with options that give apt sources of TYPE, deb or deb-src, for the
# machine's own Debian mirrors. The machine's lists and sources stay as they are. Further arguments
# are options for apt.
use_private_apt_sources() {
	local type=$1 state=$PWD/apt

	mkdir -p "$state/lists/partial" "$state/cache"
	apt=(-o Dir::State::lists="$state/lists" -o Dir::Cache="$state/cache"
		-o APT::Sandbox::User=root -o Acquire::Languages=none "${@:2}")

	# shellcheck disable=SC2016 # these are apt's placeholders
	apt-get indextargets --no-release-info --format '$(REPO_URI) $(RELEASE) $(COMPONENT)' \
		'Identifier: Packages' |
		sed -nE "s/^\S+ (bookworm|oldstable)(-security)? main$/$type &/p" |
		sort -u >"$state/sources.list"
	[[ -s $state/sources.list ]] || return 1

	apt+=(-o Dir::Etc::sourcelist="$state/sources.list" -o Dir::Etc::sourceparts=-)
}

# The same, with their lists fetched.
use_private_apt_lists() {
	use_private_apt_sources "$@" || return
	apt-get "${apt[@]}" update || exit
}
