#include "simulated/fiber.h"

#include "support/check.h"

#include <sys/mman.h>

// Weak, so that each is null unless its sanitizer is linked.
#define WEAK extern "C" __attribute__((weak))
WEAK void *__tsan_get_current_fiber();
WEAK void *__tsan_create_fiber(unsigned flags);
WEAK void __tsan_destroy_fiber(void *fiber);
WEAK void __tsan_switch_to_fiber(void *fiber, unsigned flags);
WEAK void __sanitizer_start_switch_fiber(void **fake_stack, const void *stack, size_t size);
WEAK void __sanitizer_finish_switch_fiber(void *fake_stack, const void **stack, size_t *size);
WEAK void __asan_unpoison_memory_region(const volatile void *start, size_t size);

namespace simulated {

constexpr size_t stack_size = 64 << 10;
constexpr size_t guard_size = 64 << 10;

static thread_local fiber *resumed;

// At its first use: most launches here have few lanes, and a fiber is slow to make.
void fiber::set_up() {
  void *start = mmap(nullptr, guard_size + stack_size, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  CHECK(start != MAP_FAILED && mprotect(start, guard_size, PROT_NONE) == 0);
  stack = static_cast<char *>(start) + guard_size;
  if (__tsan_create_fiber) {
    outer_identity = __tsan_get_current_fiber();
    identity = __tsan_create_fiber(0);
  }
}

fiber::~fiber() {
  if (!stack)
    return;
  if (__tsan_destroy_fiber)
    __tsan_destroy_fiber(identity);
  if (__asan_unpoison_memory_region)
    __asan_unpoison_memory_region(stack, stack_size);
  munmap(stack - guard_size, guard_size + stack_size);
}

void fiber::restart(void (*body)()) {
  if (!stack)
    set_up();
  entry = body;
  if (__asan_unpoison_memory_region)
    __asan_unpoison_memory_region(stack, stack_size);
  getcontext(&inside);
  inside.uc_stack = {stack, 0, stack_size};
  makecontext(&inside, enter, 0);
  // AddressSanitizer would otherwise wipe what it knows of this stack at each switch.
  inside.uc_stack = {};
}

void fiber::enter() {
  resumed->arrive();
  resumed->entry();
  FAIL("a fiber returned");
}

void fiber::arrive() {
  if (__sanitizer_finish_switch_fiber)
    __sanitizer_finish_switch_fiber(fake_stack, &outer_stack, &outer_size);
}

void fiber::resume() {
  void *outer_fake_stack = nullptr;
  resumed = this;
  if (__sanitizer_start_switch_fiber)
    __sanitizer_start_switch_fiber(&outer_fake_stack, stack, stack_size);
  if (__tsan_switch_to_fiber)
    __tsan_switch_to_fiber(identity, 0);
  swapcontext(&outside, &inside);
  if (__sanitizer_finish_switch_fiber)
    __sanitizer_finish_switch_fiber(outer_fake_stack, nullptr, nullptr);
}

void fiber::suspend() {
  if (__sanitizer_start_switch_fiber)
    __sanitizer_start_switch_fiber(&fake_stack, outer_stack, outer_size);
  if (__tsan_switch_to_fiber)
    __tsan_switch_to_fiber(outer_identity, 0);
  swapcontext(&inside, &outside);
  arrive();
}

} // namespace simulated
