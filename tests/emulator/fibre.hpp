// A stack that can be left and resumed, with the annotations that let AddressSanitizer follow.
// It uses Boost.Context's lowest layer, since Boost's own ASan support goes through swapcontext and a system call.
#pragma once

#include <sanitizer/asan_interface.h>

#include <boost/context/detail/fcontext.hpp>
#include <boost/context/protected_fixedsize_stack.hpp>
#include <cstddef>

// Null in a program that is built without AddressSanitizer.
#pragma weak __sanitizer_start_switch_fiber
#pragma weak __sanitizer_finish_switch_fiber
#pragma weak __asan_unpoison_memory_region

namespace pomona::emulator {

class Fibre {
 public:
  /// Stands for the stack of whoever first switches away from it.
  Fibre() = default;

  /// `body` starts at the first switch to this fibre, and must never return.
  explicit Fibre(void (*body)())
      : body_(body),
        stack_(Allocator(stack_bytes).allocate()),
        bottom_(static_cast<std::byte*>(stack_.sp) - stack_.size),
        size_(stack_.size),
        context_(boost::context::detail::make_fcontext(stack_.sp, stack_.size, start)) {}

  Fibre(const Fibre&) = delete;
  Fibre& operator=(const Fibre&) = delete;

  /// Frames that are still on the stack are abandoned.
  ~Fibre() {
    if (!body_) return;
    if (__asan_unpoison_memory_region) __asan_unpoison_memory_region(bottom_, size_);
    Allocator(stack_bytes).deallocate(stack_);
  }

  /// Call this on the running fibre. It returns when another fibre switches back.
  void switch_to(Fibre& next) {
    next.caller_ = this;
    if (__sanitizer_start_switch_fiber) __sanitizer_start_switch_fiber(&fake_stack_, next.bottom_, next.size_);
    arrive(boost::context::detail::jump_fcontext(next.context_, &next));
  }

 private:
  using Allocator = boost::context::protected_fixedsize_stack;
  using Transfer = boost::context::detail::transfer_t;

  static constexpr std::size_t stack_bytes = std::size_t{512} << 10;

  static void start(Transfer transfer) {
    auto& self = *static_cast<Fibre*>(transfer.data);
    self.arrive(transfer);
    self.body_();
  }

  void arrive(Transfer transfer) {
    caller_->context_ = transfer.fctx;
    if (__sanitizer_finish_switch_fiber) {
      __sanitizer_finish_switch_fiber(fake_stack_, &caller_->bottom_, &caller_->size_);
    }
  }

  void (*body_)() = nullptr;
  boost::context::stack_context stack_;
  const void* bottom_ = nullptr;
  std::size_t size_ = 0;
  boost::context::detail::fcontext_t context_ = nullptr;
  void* fake_stack_ = nullptr;
  Fibre* caller_ = nullptr;
};

}  // namespace pomona::emulator
