/* SPDX-License-Identifier: MIT */
/*
 * For LD_PRELOAD: a rank that goes wrong as it sends its first large message to a peer. Built with
 * -DFAULT_SIGNAL=SIG... it raises that; without, it changes one bit, as a bad card might.
 */
#include <dlfcn.h>
#include <signal.h>
#include <stddef.h>
#include <stdint.h>

void *ucp_tag_send_nbx(void *endpoint, char *bytes, size_t length, uint64_t tag, const void *more);

void *ucp_tag_send_nbx(void *endpoint, char *bytes, size_t length, uint64_t tag, const void *more)
{
	__typeof__(&ucp_tag_send_nbx) real = dlsym(RTLD_NEXT, "ucp_tag_send_nbx");
	static uint64_t last_tag;

	if (length > sizeof(uint64_t) && tag != last_tag) {
		last_tag = tag;
#ifdef FAULT_SIGNAL
		raise(FAULT_SIGNAL);
#endif
		bytes[length - 1] ^= 1;
	}
	return real(endpoint, bytes, length, tag, more);
}
