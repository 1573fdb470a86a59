#include "kernel/host.h"

#include <bpf/libbpf.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <linux/perf_event.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/alloc.h"
#include "kernel/features.h"
#include "kernel/release.h"
#include "kernel/types.h"
#include "proc/proc.h"

#define START_SIZE 128
#define LEAST_DESCRIPTORS 128
#define LEAST_MEMORY ((size_t)64 << 20)

static bool has_capability(int capability)
{
	uint64_t effective = 0;

	proc_status_number(getpid(), "CapEff:", 16, &effective);
	return effective >> capability & 1;
}

/* The start of one of the kernel's files, which is empty if there is no such file. */
static const char *file_start(const char *path, char text[static START_SIZE])
{
	autoclose int fd = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t size = fd < 0 ? 0 : read(fd, text, START_SIZE - 1);

	text[size < 0 ? 0 : size] = '\0';
	return text;
}

static bool file_has(const char *path, const char *text)
{
	char start[START_SIZE];

	return strstr(file_start(path, start), text);
}

/* The first user namespace is the only one that maps every ID to itself. */
static bool in_user_namespace(void)
{
	return access("/proc/self/uid_map", R_OK) == 0 &&
	       !file_has("/proc/self/uid_map", " 4294967295");
}

/* Beforehand, since libbpf tells of either shortage as of a kernel that lacks something. */
char *host_shortage(void)
{
	return shortage_ahead(LEAST_DESCRIPTORS + 2 * sysconf(_SC_NPROCESSORS_ONLN), LEAST_MEMORY);
}

char *host_obstacle(void)
{
	char *shortage = host_shortage();

	if (shortage)
		return shortage;
	if (!proc_is_ours())
		return xstrdup(
			"/proc does not show brood's PID namespace. Mount one that does, as `unshare --mount-proc` would");
	if (!has_capability(CAP_SYS_ADMIN) &&
	    !(has_capability(CAP_BPF) && has_capability(CAP_PERFMON)))
		return xstrdup(
			geteuid()
				? "profiling needs root, or CAP_BPF and CAP_PERFMON. Run brood with sudo"
				: "this root lacks CAP_BPF and CAP_PERFMON. Grant them, or CAP_SYS_ADMIN; in a container, use --privileged");
	if (in_user_namespace())
		return xstrdup(
			"the root of a user namespace may not use BPF. Run brood as the host's root, with sudo");
	if (file_has("/sys/kernel/security/lockdown", "[confidentiality]"))
		return xstrdup(
			"kernel lockdown is set to confidentiality, which forbids BPF to read kernel memory. Boot with lockdown=integrity");
	if (access(KERNEL_TYPES_PATH, R_OK) < 0)
		return xstrdup("the kernel's BTF is not at " KERNEL_TYPES_PATH
			       ". Mount /sys, or use a kernel built with CONFIG_DEBUG_INFO_BTF=y");
	return NULL;
}

char *host_hazard(void)
{
	char signature[START_SIZE];
	struct utsname host;
	struct release release;

	uname(&host);
	release = release_parse(host.release, host.version,
				file_start("/proc/version_signature", signature));
	if (!release_can_deadlock(release))
		return NULL;
	return xasprintf(
		"this kernel (%s) is Linux %u.%u.%u, which can deadlock the whole host when BPF reads user memory. Upgrade it: the fix is in 6.1.36, 6.3.10 and 6.4. If your vendor has backported commit d319f344561d, pass --any-kernel",
		host.release, release.major, release.minor, release.patch);
}

char *host_shortcoming(void)
{
	if (!has_capability(CAP_SYS_PTRACE) ||
	    !(has_capability(CAP_DAC_READ_SEARCH) || has_capability(CAP_DAC_OVERRIDE)))
		return xstrdup(
			"without CAP_SYS_PTRACE and CAP_DAC_READ_SEARCH, other users' processes may show no frames");
	return NULL;
}

/* Beforehand, since the verifier takes many seconds to come to the same end. */
char *host_wall_obstacle(void)
{
	return features_lack_maple_trees()
		       ? xstrdup("this kernel lacks maple trees, which `--mode wall` and `dump` need. Use Linux 6.1 or later")
		       : NULL;
}

char *host_explain_bpf(int error)
{
	autofree char *missing = NULL;
	struct utsname host;

	uname(&host);
	if (shortage_explain(error))
		return xstrdup(shortage_explain(error));
	if (error == -ENOSYS)
		return xstrdup(
			"this kernel has no BPF. Use one built with CONFIG_BPF_SYSCALL=y; a sandbox such as gVisor has none");
	if (error == -EPERM)
		return xstrdup(
			"the kernel does not permit BPF here. Lift the seccomp filter or security policy that forbids it; in a container, use --privileged");
	missing = features_missing();
	if (missing)
		return xasprintf(
			"this kernel (%s) lacks %s. Use Linux 6.1 or later, or a vendor's kernel with its BPF",
			host.release, missing);
	/* Lockdown hides this helper, and can't be seen otherwise unless securityfs is mounted. */
	if (!libbpf_probe_bpf_helper(BPF_PROG_TYPE_PERF_EVENT, BPF_FUNC_probe_read_kernel, NULL))
		return xstrdup(
			"kernel lockdown forbids BPF to read kernel memory. Boot with lockdown=integrity rather than confidentiality");
	return xasprintf(
		"this kernel (%s) refused brood's BPF programs: %s. Linux 6.1 and later should take them; --verbose shows the verifier's log",
		host.release, strerror(-error));
}

char *host_explain_perf(int error, const struct event *event)
{
	if (shortage_explain(error))
		return xstrdup(shortage_explain(error));
	if ((error == -EACCES || error == -EPERM) && !has_capability(CAP_SYS_ADMIN))
		return xstrdup(
			"the kernel refused a perf event. With kernel.perf_event_paranoid above 2, as on Debian, that needs CAP_SYS_ADMIN: grant it, or set the sysctl to 2");
	if (error == -EACCES || error == -EPERM)
		return xstrdup(
			"the kernel refused a perf event. Lift the seccomp filter or security policy that forbids perf_event_open");
	if (event->type == PERF_TYPE_HARDWARE &&
	    (error == -ENOENT || error == -EOPNOTSUPP || error == -ENODEV))
		return xasprintf(
			"this machine has no hardware counter for %s; most virtual machines have none. --event page-faults and --event context-switches work everywhere",
			event->name);
	return xasprintf("cannot open a perf event: %s. The kernel needs CONFIG_PERF_EVENTS=y",
			 strerror(-error));
}
