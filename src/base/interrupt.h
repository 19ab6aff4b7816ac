/*
 * Putting off Ctrl-C and similar signals while there is something to clean up. Holds nest; the last
 * release delivers a signal that came meanwhile, which ends the process as it would have.
 */
#ifndef CUDACFG_INTERRUPT_H
#define CUDACFG_INTERRUPT_H

#include <stdbool.h>

void interrupt_hold(void);
bool interrupt_pending(void);
void interrupt_release(void);

/* Sets the pending signal, and returns the one before. With 0, a clean-up can run to its end. */
int interrupt_exchange(int number);

#endif
