//! A forked child and the socket to it. The child dies when its handle is dropped, or when its parent does.

use std::fs::{self, File};
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::time::Duration;

pub(super) struct Process {
    /// `None` once it has been waited for, since the number may then be another process's.
    pid: Option<libc::pid_t>,
    pub(super) socket: UnixStream,
}

impl Process {
    /// Runs `serve` in a copy of this process, on the other end of the socket.
    pub(super) fn fork(serve: impl FnOnce(&UnixStream)) -> io::Result<Process> {
        let (socket, childs_socket) = UnixStream::pair()?;
        let parent = std::process::id();
        // SAFETY: `Isolation::Workers` asks that no other thread runs, and the child never returns from here.
        match unsafe { libc::fork() } {
            -1 => Err(io::Error::last_os_error()),
            0 => {
                drop(socket);
                keep_freed_memory();
                let served = super::catch_panic(|| detach(parent).map(|()| serve(&childs_socket)));
                // SAFETY: `_exit` skips the exit handlers and buffers, which are the parent's to run and flush.
                unsafe { libc::_exit(i32::from(!matches!(served, Ok(Ok(()))))) }
            }
            pid => Ok(Process { pid: Some(pid), socket }),
        }
    }

    /// Kills the child if it still runs, and tells how it ended.
    pub(super) fn end(&mut self) -> Option<ExitStatus> {
        let (pid, mut status) = (self.pid.take()?, 0);
        // SAFETY: the child has not been waited for, so `pid` is still its number.
        let waited = unsafe {
            libc::kill(pid, libc::SIGKILL);
            libc::waitpid(pid, &mut status, 0)
        };
        (waited == pid).then(|| ExitStatus::from_raw(status))
    }

    /// Its resident memory, on systems that have `/proc`.
    pub(super) fn megabytes(&self) -> Option<u64> {
        let status = fs::read_to_string(format!("/proc/{}/status", self.pid?)).ok()?;
        let kilobytes = status.lines().find_map(|line| line.strip_prefix("VmRSS:"))?.split_whitespace().next()?;
        Some(kilobytes.parse::<u64>().ok()? / 1024)
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.end();
    }
}

/// Each Z3 context allocates megabytes and frees them again, which glibc would hand back to the kernel every time. It
/// would also grow a thread's heap by a system call for each page.
fn keep_freed_memory() {
    // SAFETY: `mallopt` takes only numbers.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    unsafe {
        libc::mallopt(libc::M_TRIM_THRESHOLD, 256 << 20);
        libc::mallopt(libc::M_TOP_PAD, 64 << 20);
        libc::mallopt(libc::M_MMAP_THRESHOLD, 32 << 20);
    }
}

/// Ties the child's life to its parent's, and keeps what C++ prints as it dies out of the report.
fn detach(parent: u32) -> io::Result<()> {
    let null = File::options().write(true).open("/dev/null")?;
    let debugging = std::env::var_os("RUST_BACKTRACE").is_some_and(|value| value != "0");
    // SAFETY: these calls take only numbers, and a pointer to a live `rlimit`.
    unsafe {
        #[cfg(target_os = "linux")]
        libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
        libc::dup2(null.as_raw_fd(), libc::STDOUT_FILENO);
        if !debugging {
            libc::dup2(null.as_raw_fd(), libc::STDERR_FILENO);
            libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 });
        }
    }
    let orphaned = std::os::unix::process::parent_id() != parent;
    if orphaned { Err(io::Error::other("the parent has ended")) } else { Ok(()) }
}

/// Waits until one of the children has written or died, or for `patience`. Tells for each whether it has.
pub(super) fn poll<'a>(children: impl Iterator<Item = &'a Process>, patience: Duration) -> Vec<bool> {
    let request = |child: &Process| libc::pollfd { fd: child.socket.as_raw_fd(), events: libc::POLLIN, revents: 0 };
    let mut requests: Vec<libc::pollfd> = children.map(request).collect();
    // SAFETY: the pointer and the length are those of `requests`. A call that fails leaves each `revents` at 0.
    unsafe { libc::poll(requests.as_mut_ptr(), requests.len() as libc::nfds_t, patience.as_millis() as libc::c_int) };
    requests.iter().map(|request| request.revents != 0).collect()
}
