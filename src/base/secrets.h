/* Passwords and tokens in other people's text. Whatever cudacfg prints may end up in public. */
#ifndef CUDACFG_SECRETS_H
#define CUDACFG_SECRETS_H

/*
 * With **** for each secret that its form or its label gives away. The printing functions call
 * this, so only code that cuts a text, and might cut off a label, has to call it too.
 */
const char *secrets_masked(const char *text);

/* With each address cut down to its host, for text that is known to be about private indexes. */
const char *with_bare_hosts(const char *text);

#endif
