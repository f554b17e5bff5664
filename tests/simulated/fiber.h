// A stack that takes turns with the thread that made it, in a way that the sanitizers can follow.
#ifndef TESTS_SIMULATED_FIBER_H
#define TESTS_SIMULATED_FIBER_H

#include <ucontext.h>

namespace simulated {

class fiber {
public:
  fiber() = default;
  fiber(const fiber &) = delete;
  ~fiber();

  // Drops whatever it was doing. `body` runs from the next resume, and must never return.
  void restart(void (*body)());
  void resume();
  // From inside: makes resume return.
  void suspend();

private:
  static void enter();
  void set_up();
  void arrive();

  char *stack = nullptr;
  void (*entry)() = nullptr;
  ucontext_t inside{}, outside{};
  // For the sanitizers.
  void *identity = nullptr, *outer_identity = nullptr, *fake_stack = nullptr;
  const void *outer_stack = nullptr;
  size_t outer_size = 0;
};

} // namespace simulated

#endif
