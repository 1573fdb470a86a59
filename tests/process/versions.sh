#!/bin/bash
# Runs in the guest, for test_versions.py: the same cgroups on v2 alone, and then on v1 alone.
set -euo pipefail

id=$(printf 'c%.0s' {1..64})
mkdir -p "/run/containerd/io.containerd.runtime.v2.task/default/$id"
echo '{"annotations": {"nerdctl/name": "db"}}' \
	>"/run/containerd/io.containerd.runtime.v2.task/default/$id/config.json"

# Works in a cgroup of each hierarchy, under a name that the test can look for.
work_in() (
	local name=$1 cgroup=$2 hierarchy

	for hierarchy in "${hierarchies[@]}"; do
		mkdir -p "$hierarchy/$cgroup"
		echo 0 >"$hierarchy/$cgroup/cgroup.procs"
	done
	printf %s "$name" >/proc/self/comm
	for ((i = 0; i < 5000; i++)); do :; done
)

mkfifo /run/log
scenario() {
	./brood record -F 199 --python-only -o "$1.pb.gz" \
		--containers db --units web --cgroups /batch 2>/run/log &
	exec 3</run/log
	while read -r line <&3 && [[ $line != "brood: sampling "* ]]; do
		echo "$line"
	done
	work_in in-container "docker/$id"
	work_in in-unit system.slice/web.service
	work_in in-cgroup batch/night
	work_in elsewhere system.slice/cron.service
	kill -TERM $!
	cat <&3
	wait $!
}

hierarchies=(/sys/fs/cgroup)
scenario v2

umount /sys/fs/cgroup
mount -t tmpfs tmpfs /sys/fs/cgroup
hierarchies=(/sys/fs/cgroup/{systemd,freezer})
mkdir "${hierarchies[@]}"
mount -t cgroup -o none,name=systemd cgroup "${hierarchies[0]}"
mount -t cgroup -o freezer cgroup "${hierarchies[1]}"
scenario v1
