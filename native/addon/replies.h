#pragma once

#include <napi.h>

#include <functional>

namespace sentishift::addon {

// Carries results from a stream's thread to JavaScript's. It keeps the process alive only while one is owed.
class Replies {
 public:
  // Runs on JavaScript's thread, and may throw.
  using Result = std::function<Napi::Value(Napi::Env)>;
  // To be called once, from any thread.
  using Send = std::function<void(Result)>;

  // `error_class` is constructed with a code and a message.
  Replies(Napi::Env env, Napi::Function error_class);
  // No thread may send after this.
  ~Replies();
  Replies(const Replies&) = delete;
  Replies& operator=(const Replies&) = delete;

  // `start` hands work to a stream. Gives its result if `blocking`, and otherwise a promise of it.
  Napi::Value request(Napi::Env env, bool blocking, const std::function<void(Send)>& start);

  // Turns the exception being handled into an error of the class.
  Napi::Error current_error() const;

 private:
  struct State;
  struct Reply;
  static void deliver(Napi::Env env, Napi::Function, State* state, Reply* sent);

  using Channel = Napi::TypedThreadSafeFunction<State, Reply, deliver>;
  Channel channel_;
};

}  // namespace sentishift::addon
