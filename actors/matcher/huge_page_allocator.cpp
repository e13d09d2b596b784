#include <muster/actors/matcher/huge_page_allocator.hpp>

#include <memory>
#include <new>

#include <sys/mman.h>

#include <muster/actors/matcher/prefetch.hpp>

namespace muster {

char* huge_page_blocks::malloc(std::size_t bytes) {
  constexpr std::size_t huge_page_size = 2 << 20;
  void* const block = ::operator new(bytes, std::align_val_t{cache_line_size});
  // `madvise` is only a hint: if it fails, the block uses normal pages.
  if (void* aligned_start = block; std::align(huge_page_size, huge_page_size, aligned_start, bytes))
    madvise(aligned_start, bytes - bytes % huge_page_size, MADV_HUGEPAGE);
  return static_cast<char*>(block);
}

void huge_page_blocks::free(char* block) {
  ::operator delete(block, std::align_val_t{cache_line_size});
}

}  // namespace muster
