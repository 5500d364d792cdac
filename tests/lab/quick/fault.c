/* SPDX-License-Identifier: MIT */
/*
 * For LD_PRELOAD: a rank that goes wrong as it sends its first large message to a peer. Built with
 * -DFAULT_SIGNAL=SIG... it raises that; without, it changes one bit, as a bad card might. With
 * -DFAULT_STALE that message is sound, but is sent again in place of every later one.
 */
#include <dlfcn.h>
#include <signal.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

void *ucp_tag_send_nbx(void *endpoint, char *bytes, size_t length, uint64_t tag, const void *more);

void *ucp_tag_send_nbx(void *endpoint, char *bytes, size_t length, uint64_t tag, const void *more)
{
	__typeof__(&ucp_tag_send_nbx) real = dlsym(RTLD_NEXT, "ucp_tag_send_nbx");
	static uint64_t last_tag;
	static char *stale;

	if (length <= sizeof(uint64_t))
		return real(endpoint, bytes, length, tag, more);
	if (tag != last_tag) {
		last_tag = tag;
#if defined(FAULT_SIGNAL)
		raise(FAULT_SIGNAL);
#elif defined(FAULT_STALE)
		stale = memcpy(realloc(stale, length), bytes, length);
#else
		bytes[length - 1] ^= 1;
#endif
	}
	return real(endpoint, stale ? stale : bytes, length, tag, more);
}
