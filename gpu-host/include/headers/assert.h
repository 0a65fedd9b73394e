// <assert.h> and <cassert>. The prelude's `assert` reports to the host, so it must stay.

#ifndef assert
#define assert(condition) ((condition) ? (void)0 : __trap())
#endif
