/* How many cores this process may use. */
#ifndef WF_OS_CORES_H
#define WF_OS_CORES_H

/* At least 1. */
int wf_usable_cores(void);

/* Linux: the tightest CPU quota, in cores rounded up, of the control groups that the file
 * `membership` names and their ancestors, with the hierarchy mounted at `root`. INT_MAX if none. */
int wf_cgroup_cores(const char *membership, const char *root);

#endif
