#!/bin/bash
# Runs in the arm64 guest, after lines that set $pythons, $methods and perhaps $long. Each workload
# leaves its output in RECORDING.PYTHON.WORKLOAD, and each recording RECORDING.pb.gz and .err.
set -euo pipefail
: "${pythons:?}" "${methods:?}"
export PYTHONDONTWRITEBYTECODE=1

container=/sys/fs/cgroup/system.slice/docker-$(printf 'c0ffee%.0s' {1..10})0123.scope

# NAME OPTION...: profiles the whole guest while the function NAME runs.
record() {
	recording=$1
	mkfifo "/run/$recording"
	nice -n -10 ./brood record -o "$recording.pb.gz" "${@:2}" 2>"/run/$recording" &
	local brood=$! line

	exec 3<"/run/$recording"
	while read -r line <&3 && echo "$line" && [[ $line != 'brood: sampling'* ]]; do :; done
	cat <&3 >"$recording.err" &
	for python in $pythons; do
		"./python-$python" -S -c 'for _ in range(200_000): pass'
	done
	"$recording"
	kill -INT "$brood"
	wait "$brood"
	wait
}

run() {
	local python=$1 name=$2

	PYTHONPATH=relay-$python "${@:3}" >"$recording.$python.$name"
}

cpu() {
	for python in $pythons; do
		run "$python" split "./python-$python" -S split.py
		for method in $methods; do
			run "$python" "$method" "./python-$python" -S short_lived.py "$method"
		done
		run "$python" mixed "./python-$python" -S mixed.py \
			in_c in_python tangled foreign_thread thread signal jit in_kernel forked
		run "$python" unswitched chrt --fifo 1 "./python-$python" -S busy.py 0.1
	done
	run debian linked ./embedded -S busy.py 0.2
	[[ ${long-} ]] || return 0

	run debian loaded ./loader libpython3.11.so.1.0 40 -S busy.py 0.2
	mkdir -p "$container"
	# shellcheck disable=SC2016 # the text of a script
	run debian contained sh -c 'echo $$ >"$0/cgroup.procs" && exec "$@"' "$container" \
		unshare --pid --mount --fork python3 -S busy.py 0.2
	run 3.14 trampolines ./python-3.14 -X perf -S mixed.py in_c in_python
	cat /tmp/perf-*.map >perf.map
	run debian parked python3 parked.py
	run pypy refused pypy3 -S -c 'for _ in range(1_000_000): pass'
}

wall() {
	for python in $pythons; do
		run "$python" waits "./python-$python" -S four_waits.py 1
		run "$python" contending "./python-$python" -S gil_bound.py 0.2
	done
	run 3.14 tenants ./python-3.14 -S tenants.py
	run debian parked python3 parked.py
}

gil() {
	for python in $pythons; do
		run "$python" contending "./python-$python" -S gil_bound.py 0.1 'and one without'
	done
}

memory() {
	run debian holding python3 -S holding.py \
		freed given_back large_array growing_bytearray huge_pages filled_by_kernel
}

dump() {
	coproc ./python-3.9 -S deadlock.py hog
	read -r <&"${COPROC[0]}"
	./brood dump --json -p "$COPROC_PID" >dump.json
}

mount -t tmpfs tmpfs /tmp
for python in $pythons; do
	[[ $python == debian ]] && path=/usr/bin/python3 || path=/opt/$python/bin/python
	ln -s "$path" "python-$python"
done
python3 -S -c 'import mmap; print(mmap.PAGESIZE)' >page-size

record cpu -F 999
[[ ${long-} ]] || exit 0

record wall -F 199 --mode wall --tasks --context-var tenant
record gil -F 499 --mode gil --python-only
record memory --mode memory
dump
