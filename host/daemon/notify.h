/* Tells systemd how the daemon is doing. Without $NOTIFY_SOCKET it does nothing. */
#ifndef HOST_DAEMON_NOTIFY_H
#define HOST_DAEMON_NOTIFY_H

void notify_ready(void);
void notify_reloading(void);
void notify_stopping(void);

#endif
