#include "base/interrupt.h"

#include <signal.h>

#include "base/pool.h"

/* Batch systems warn a job of its end with SIGUSR1, SIGUSR2 or SIGXCPU. */
static const int held_signals[] = { SIGINT,  SIGTERM, SIGHUP,  SIGQUIT, SIGPIPE,
	                            SIGXFSZ, SIGUSR1, SIGUSR2, SIGXCPU };
static struct sigaction previous[ARRAY_SIZE(held_signals)];
static volatile sig_atomic_t pending;
static int holds;

static void note_signal(int number)
{
	/* A file-size limit also fails the write, and that message says more. */
	if (number != SIGXFSZ)
		pending = number;
}

void interrupt_hold(void)
{
	const struct sigaction action = { .sa_handler = note_signal, .sa_flags = SA_RESTART };

	if (holds++)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(held_signals); i++) {
		sigaction(held_signals[i], NULL, &previous[i]);
		if (previous[i].sa_handler != SIG_IGN)
			sigaction(held_signals[i], &action, NULL);
	}
}

bool interrupt_pending(void)
{
	return pending;
}

int interrupt_exchange(int number)
{
	int before = pending;

	pending = number;
	return before;
}

void interrupt_release(void)
{
	if (--holds)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(held_signals); i++)
		sigaction(held_signals[i], &previous[i], NULL);
	if (pending)
		raise(pending);
}
