// names.sh knows these lines by their numbers.
__global__ void plain(int *) {}
namespace model {
template <class T> __global__ void scale(T *) {}
volatile int steps;

template <class T> struct layer {
  __attribute__((noinline)) void forward(T *values) const {
    scale<<<1, 1>>>(values);
    steps = 1;
  }
};
} // namespace model

static __attribute__((noinline)) void step() {
  plain<<<1, 1>>>(nullptr);
  model::layer<float>().forward(nullptr);
  model::steps = 2;
}

namespace {
__attribute__((noinline)) void from_lambda() {
  []() __attribute__((noinline)) {
    plain<<<1, 1>>>(nullptr);
    model::steps = 3;
  }
  ();
  model::steps = 4;
}
} // namespace

int main() {
  step();
  from_lambda();
}
