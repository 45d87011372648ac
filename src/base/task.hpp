#pragma once

#include <coroutine>
#include <exception>
#include <optional>
#include <utility>

namespace assay {

/// A coroutine that returns one `T`. It starts when awaited, or at `start`, and passes exceptions to its
/// awaiter. It may take references, as long as it is awaited in the expression that calls it.
template <typename T>
class [[nodiscard]] Task {
public:
  struct promise_type {
    std::optional<T> value;
    std::exception_ptr exception;
    std::coroutine_handle<> awaiter = std::noop_coroutine();

    struct ResumeAwaiter : std::suspend_always {
      std::coroutine_handle<> await_suspend(std::coroutine_handle<promise_type> self) const noexcept {
        return self.promise().awaiter;
      }
    };

    Task get_return_object() { return Task(std::coroutine_handle<promise_type>::from_promise(*this)); }
    std::suspend_always initial_suspend() noexcept { return {}; }
    ResumeAwaiter final_suspend() noexcept { return {}; }
    void return_value(T result) { value = std::move(result); }
    void unhandled_exception() { exception = std::current_exception(); }
  };

  Task(Task&& other) noexcept : m_handle(std::exchange(other.m_handle, {})) {}
  Task& operator=(Task&&) = delete;
  ~Task() {
    if (m_handle) {
      m_handle.destroy();
    }
  }

  void start() { m_handle.resume(); }
  bool done() const { return m_handle.done(); }

  /// Returns the value or rethrows the exception. Call it only after `done` is true.
  T result() {
    if (m_handle.promise().exception) {
      std::rethrow_exception(m_handle.promise().exception);
    }
    return std::move(*m_handle.promise().value);
  }

  bool await_ready() const { return false; }
  std::coroutine_handle<> await_suspend(std::coroutine_handle<> awaiter) {
    m_handle.promise().awaiter = awaiter;
    return m_handle;
  }
  T await_resume() { return result(); }

private:
  explicit Task(std::coroutine_handle<promise_type> handle) : m_handle(handle) {}

  std::coroutine_handle<promise_type> m_handle;
};

} // namespace assay
