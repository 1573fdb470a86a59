#!/bin/bash
# Downloading Debian's packages without installing them.

# Enters a folder that is removed on exit.
enter_scratch() {
	scratch=$(mktemp -d)
	trap 'rm -rf "$scratch"' EXIT
	cd "$scratch" || exit
}

# Fills the array `apt` with options that give apt Debian 12's sources of TYPE, deb or deb-src, on
# the machine's own Debian mirrors. The machine's lists and sources stay as they are. Further
# arguments are options for apt.
use_private_apt_sources() {
	local type=$1 state=$PWD/apt

	mkdir -p "$state/lists/partial" "$state/cache"
	apt=(-o Dir::State::lists="$state/lists" -o Dir::Cache="$state/cache"
		-o APT::Sandbox::User=root -o Acquire::Languages=none "${@:2}")

	# shellcheck disable=SC2016 # these are apt's placeholders
	apt-get indextargets --no-release-info --format '$(REPO_URI) $(RELEASE) $(COMPONENT)' \
		'Identifier: Packages' |
		sed -nE "s/^(\S+) (bookworm|trixie|(old)?stable)(-security)? main$/$type \1 bookworm\4 main/p" |
		sort -u >"$state/sources.list"
	[[ -s $state/sources.list ]] || return 1

	apt+=(-o Dir::Etc::sourcelist="$state/sources.list" -o Dir::Etc::sourceparts=-)
}

# The same, with their lists fetched.
use_private_apt_lists() {
	use_private_apt_sources "$@" || return
	apt-get "${apt[@]}" update || exit
}

# So that a folder of unpacked packages can be compiled against.
make_links_relative() {
	local target link

	find "$1" -lname '/*' -printf '%l %p\n' | while read -r target link; do
		ln --symbolic --relative --force --no-target-directory "$1$target" "$link"
	done
}
