#!/bin/bash
# overlay.sh SECONDS: runs two libraries of the same name, each on an overlayfs that is gone with
# the mount namespace of its process. Both are the first file of a new file system, so that their
# inode numbers are alike.
set -euo pipefail

mkdir -p layers
for name in first second; do
	unshare --mount bash -euc "
		mount -t tmpfs tmpfs layers
		mkdir layers/{lower,upper,work,merged}
		cp $name.so layers/lower/plugin.so
		cp plugins layers/lower
		mount -t overlay -o lowerdir=layers/lower,upperdir=layers/upper,workdir=layers/work \
			overlay layers/merged
		exec layers/merged/plugins $1 layers/merged/plugin.so"
done
