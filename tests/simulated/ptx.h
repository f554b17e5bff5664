// Interprets the PTX that the writer is made of, for the lane that is running.
#ifndef TESTS_SIMULATED_PTX_H
#define TESTS_SIMULATED_PTX_H

#include <cstdint>
#include <initializer_list>

namespace simulated {

class ptx {
public:
  struct output {
    void *variable;
    unsigned size;
  };

  explicit ptx(const char *text);
  ptx(const ptx &) = delete;
  ~ptx();

  // As in an asm statement, the operands count from %0 through the outputs and then the inputs.
  void run(std::initializer_list<output> outputs, std::initializer_list<uint64_t> inputs) const;

private:
  struct program *code;
};

// Not inline, so that clang-tidy knows that the variable may be set.
ptx::output output_to(void *variable, unsigned size);

} // namespace simulated

#endif
