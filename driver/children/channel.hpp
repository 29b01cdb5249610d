// What joins a parent and its child: a socket for messages, and a board in shared memory. The child
// shows its signs of life on the board, so that its parent is not woken while calls are timed, and
// can still read them after a crash.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "core/system/files.hpp"

namespace kernelproof {

struct Board {
  using Text = std::array<char, 1024>;
  std::atomic<std::uint64_t> beats;
  std::atomic<double> expected_us;  ///< Until the next beat.
  Text twin;
  Text activity;
};

class Channel {
 public:
  Channel(Descriptor socket, const Descriptor& board);

  int descriptor() const { return socket_.get(); }
  Board& board() const { return *board_; }

  /// If the other side has gone, the message is lost, and `receive` will say so.
  void send(const std::string& message) const;
  /// Waits for a whole message. Empty if the other side has gone.
  std::optional<std::string> receive() const;
  void stop_sending() const;

 private:
  Descriptor socket_;
  std::shared_ptr<Board> board_;
};

/// What a new channel is made of. Throws ResourceError.
struct ChannelEnds {
  ChannelEnds();

  Descriptor parent;
  Descriptor child;
  Descriptor board;
};

/// It tells a child the descriptors of its end and of the board, with a comma between them.
inline constexpr const char* channel_variable = "KERNELPROOF_CHANNEL";

}  // namespace kernelproof
