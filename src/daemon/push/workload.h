/* Names that outlast one pod or one connection, from those that Kubernetes and systemd make up. */
#pragma once

enum workload_kind {
	WORKLOAD_OTHER, /* a pod's name doesn't tell a DaemonSet from a Job */
	WORKLOAD_DEPLOYMENT,
	WORKLOAD_CRON_JOB,
};

/* New text: `shop` for `shop-7d4b9c8f6d-x2k4p` or `shop-0`. A pod of any other name is its own. */
char *workload_of_pod(const char *pod, enum workload_kind *kind);

/* New text: `sshd@.service` for the unit of a connection, and `run.service` for a nameless job's.
 */
char *workload_of_unit(const char *unit);
