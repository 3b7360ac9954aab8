// Allocates from C++ functions whose names need demangling, and through the standard library.
#include <vector>

namespace shop {
void *volatile kept;

struct Cart {
  std::vector<int> items;
  __attribute__((noinline)) void reserve(int count) {
    items.reserve(count);
    kept = items.data();
  }
};

template <typename T> __attribute__((noinline)) void leak() {
  kept = new T[25];
}
} // namespace shop

int main() {
  shop::Cart cart;
  cart.reserve(1000);
  shop::leak<double>();
  return 0;
}
