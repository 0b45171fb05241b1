#include "bridge/progress_line.h"

#include <algorithm>
#include <utility>

#include "bridge/r.h"
#include "runtime/error.h"
#include "runtime/progress.h"

namespace qt::bridge {
namespace {

ProgressLine* innermost = nullptr;

std::string bar(int percent) {
  constexpr int width = 20;
  const int filled = percent * width / 100;
  return " [" + std::string(filled, '=') + std::string(width - filled, ' ') + "]";
}

}  // namespace

ProgressLine::ProgressLine(std::string_view op) : op_(op), outer_(std::exchange(innermost, this)) {
  begin_step(nullptr, 0);
}

ProgressLine::~ProgressLine() {
  innermost = outer_;
  if (!shown_.empty()) REprintf("\r%*s\r", static_cast<int>(shown_.size()), "");
}

void ProgressLine::refresh() {
  if (innermost == nullptr) return;
  ProgressLine& line = *innermost;
  if (line.delay_ < 0) {
    line.start_ = std::chrono::steady_clock::now();
    line.delay_ = Rf_asReal(call_r("progress_delay", {}));
  }
  const double seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - line.start_).count();
  if (seconds < line.delay_) return;
  const Progress now = progress();
  std::string words =
      text(line.op_, "(): ", now.step == nullptr ? "" : text(now.step, ", ", int64_t{now.percent}, "%, "),
           static_cast<int64_t>(seconds), " s");
  if (now.step != nullptr) words += bar(now.percent);
  std::replace(words.begin(), words.begin() + static_cast<int64_t>(line.op_.size()), '.', '$');
  if (words.size() < line.shown_.size()) words.resize(line.shown_.size(), ' ');
  if (words != line.shown_) REprintf("\r%s", words.c_str());
  line.shown_ = std::move(words);
}

}  // namespace qt::bridge
