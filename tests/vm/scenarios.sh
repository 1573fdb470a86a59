#!/bin/bash
# Runs in the guest. Each scenario leaves NAME.out, NAME.err and NAME.status for test_kernels.py.
set -euo pipefail

record=(./brood record)
second_cpu=/sys/devices/system/cpu/cpu1/online

pypy_program='
import time
def compute():
    end = time.time() + 0.5
    while time.time() < end:
        pass
def rest():
    time.sleep(2)
compute()
rest()'

scenario() {
	local name=$1 status=0

	shift
	"$@" >"$name.out" 2>"$name.err" || status=$?
	echo "$status" >"$name.status"
}

# The second CPU is offline when brood starts; it comes, goes and comes again.
hotplug() {
	echo 0 >"$second_cpu"
	"${record[@]}" --python-only -o hotplug.pb.gz -- bash -ec "
		python3 -S busy.py 0.7
		for turn in 1 2; do
			echo 0 >$second_cpu
			echo 1 >$second_cpu
			sleep 1.5
			taskset -c 1 python3 -S busy.py 0.7
		done"
}

# One process ends by itself, and the next at its cgroup's limit. On one CPU, since the kernel
# patches its allocators for this; see `vm.is_emulators_fault`.
memory() {
	local cgroup=/sys/fs/cgroup/limited

	echo 0 >"$second_cpu"
	echo +memory >/sys/fs/cgroup/cgroup.subtree_control
	mkdir "$cgroup"
	echo 160M >"$cgroup/memory.max"
	"${record[@]}" --mode memory --python-only --no-request-labels -o memory.pb.gz -- bash -ec "
		python3 -S holding.py freed growing_bytearray huge_pages
		echo 0 >$cgroup/cgroup.procs
		exec python3 -S holding.py given_back large_array hog"
}

without_btf() {
	unshare --mount sh -c 'mount -t tmpfs tmpfs /sys/kernel/btf && exec "$@"' - "$@"
}

with_capabilities() {
	setpriv --reuid=65534 --regid=65534 --clear-groups \
		--inh-caps=+bpf,+perfmon --ambient-caps=+bpf,+perfmon "$@"
}

scenario sample "${record[@]}" -o sample.pb.gz -- python3 -S forking.py
if [[ ${long-} ]]; then
	scenario late "${record[@]}" -F 4999 --python-only -o late.pb.gz -- python3 -S busy.py 2
	scenario pypy "${record[@]}" --mode wall -o pypy.pb.gz -- pypy3 -S -c "$pypy_program"
fi
scenario memory memory
scenario hotplug hotplug
scenario btf without_btf "${record[@]}" -d 1 -o btf.pb.gz

echo 3 >/proc/sys/kernel/perf_event_paranoid
scenario paranoid with_capabilities "${record[@]}" -d 1 -o /dev/shm/paranoid.pb.gz

# Last, since there is no way back.
echo confidentiality >/sys/kernel/security/lockdown
scenario lockdown "${record[@]}" -d 1 -o lockdown.pb.gz
scenario lockdown-check ./brood check
