package upstream

import "syscall"

// endWithParent has the kernel signal the child if this process is killed, as
// clients do to one that is slow to exit. Strictly, it is the end of the thread
// that started the child which counts.
func endWithParent(attr *syscall.SysProcAttr) { attr.Pdeathsig = syscall.SIGTERM }
