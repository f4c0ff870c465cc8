#include "addon/replies.h"

#include <memory>
#include <stdexcept>

namespace sentishift::addon {

// The channel owns this, since it can deliver after its `Replies` is gone.
struct Replies::State {
  Napi::FunctionReference error_class;
  Channel channel{};
  int owed = 0;

  Napi::Error current_error() const {
    const auto make = [&](const char* code, const char* message) {
      const Napi::Env env = error_class.Env();
      return Napi::Error(env,
                         error_class.New({Napi::String::New(env, code), Napi::String::New(env, message)}));
    };
    try {
      throw;
    } catch (const Napi::Error& error) {
      return error;
    } catch (const std::bad_alloc&) {
      return make("OUT_OF_MEMORY",
                  "there is not enough memory for this work; use a smaller model or shorter texts");
    } catch (const std::logic_error& error) {
      return make("INVALID_ARGUMENT", error.what());
    } catch (const std::exception& error) {
      return make("DEVICE_UNAVAILABLE", error.what());
    }
  }
};

struct Replies::Reply {
  Napi::Promise::Deferred promise;
  Result result;
};

Replies::Replies(Napi::Env env, Napi::Function error_class) {
  auto state = std::make_unique<State>(State{Napi::Persistent(error_class)});
  channel_ = Channel::New(env, "sentishift", 0, 1, state.get(),
                          [](Napi::Env, void*, State* owned) { delete owned; });
  state.release()->channel = channel_;
  channel_.Unref(env);
}

Replies::~Replies() { channel_.Release(); }

Napi::Error Replies::current_error() const { return channel_.GetContext()->current_error(); }

Napi::Value Replies::request(Napi::Env env, bool blocking, const std::function<void(Send)>& start) {
  if (blocking) {
    Result result;
    start([&](Result sent) { result = std::move(sent); });
    return result(env);
  }
  const Napi::Promise::Deferred promise(env);
  start([channel = channel_, promise](Result result) {
    auto reply = std::make_unique<Reply>(Reply{promise, std::move(result)});
    if (channel.NonBlockingCall(reply.get()) == napi_ok) static_cast<void>(reply.release());
  });
  if (channel_.GetContext()->owed++ == 0) channel_.Ref(env);
  return promise.Promise();
}

void Replies::deliver(Napi::Env env, Napi::Function, State* state, Reply* sent) {
  const std::unique_ptr<Reply> reply(sent);
  if (env == nullptr) return;  // Left in the queue when its worker ended.
  if (--state->owed == 0) state->channel.Unref(env);
  try {
    reply->promise.Resolve(reply->result(env));
  } catch (...) {
    reply->promise.Reject(state->current_error().Value());
  }
}

}  // namespace sentishift::addon
