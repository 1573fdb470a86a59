"""A guest whose kernel looks out for its own faults, and what its console says about them."""

import re

from harness import vm

# With random addresses, QEMU would translate a program anew for each process.
BOOT_OPTIONS = """
    norandmaps noautogroup preempt=full slub_debug=FZP page_poison=1 console_msg_format=syslog
    panic_on_warn=1 oops=panic softlockup_panic=1 hung_task_panic=1
    sysctl.kernel.hung_task_timeout_secs=60 sysctl.kernel.panic_on_rcu_stall=1
    rcupdate.rcu_cpu_stall_timeout=21 rcupdate.rcu_task_stall_timeout=15000
"""
BAD_END = "the script did not end well"
START = "The detectors are on."

# A kernel ignores the options that it doesn't know, so each is checked. Debug files are hidden,
# since an emulated CPU takes seconds to read them.
PREAMBLE = f"""
require() {{ grep -q "$@" || {{ echo "A detector is off: $*"; exit 1; }}; }}
dmesg >boot.log
require 'Dynamic Preempt: full' boot.log
require 'PAGE_POISONING is on' boot.log
for name in poison red_zone sanity_checks; do
    require -x 1 /sys/kernel/slab/kmalloc-64/$name
done
for name in panic_on_{{warn,oops,rcu_stall}} soft_watchdog {{softlockup,hung_task}}_panic; do
    require -x 1 /proc/sys/kernel/$name
done
require -x 0 /sys/module/rcupdate/parameters/rcu_cpu_stall_suppress

# The first memory cgroup has the kernel patch its allocators; see `vm.is_emulators_fault`.
echo 0 >/sys/devices/system/cpu/cpu1/online
echo +memory >/sys/fs/cgroup/cgroup.subtree_control
mkdir /sys/fs/cgroup/first
echo 1 >/sys/devices/system/cpu/cpu1/online

mkswap --quiet /dev/vda && swapon /dev/vda
mount -t tmpfs tmpfs /var/tmp
export TMPDIR=/var/tmp
[[ ! -d /usr/lib/debug ]] || mount -t tmpfs tmpfs /usr/lib/debug
dmesg --console-level info
echo '{START}'
"""

WARNING = re.compile(r"<[0-4]>\[ *\d+\.\d+\] .*")

# All that these say is that the machine is slow, or is being switched off.
HARMLESS = re.compile(r"hrtimer: interrupt took|clocksource: Long readout interval|reboot: Power")


def run(kernel, script, folder, **options):
    """Runs a shell script, and returns what went wrong: the kernel's warnings, and a bad end."""
    boot_options = " ".join(BOOT_OPTIONS.split())
    console = vm.boot(kernel, PREAMBLE + script, folder, boot_options, swap=True, **options)
    said = console.rpartition(START)[2]
    warnings = [line.strip() for line in WARNING.findall(said) if not HARMLESS.search(line)]
    return warnings + ([] if vm.SUCCESS in console else [BAD_END])
