#pragma once

#include <string>
#include <string_view>

#include "config/settings.h"
#include "config/values.h"

namespace respite::config {

// How one kind of setting is read from text, and written as a YAML value.
template <typename T>
struct Form {
  Problem (*parse)(std::string_view text, T& value);
  std::string (*format)(const T& value);
  bool may_be_empty = false;
};

namespace forms {

extern const Form<std::string> kText;
extern const Form<std::string> kValue;  // the only one that may be empty
extern const Form<std::string> kLabel;
extern const Form<std::string> kEnvironment;
extern const Form<std::string> kPattern;
extern const Form<std::string> kNamespace;
extern const Form<std::string> kCommand;
extern const Form<std::string> kZone;
extern const Form<std::string> kDateFormat;
extern const Form<std::string> kJsonPointer;
extern const Form<bool> kSwitch;
extern const Form<size_t> kCount;
extern const Form<size_t> kSize;
extern const Form<double> kShare;
extern const Form<double> kRate;
extern const Form<Duration> kDuration;
extern const Form<Duration> kPositiveDuration;
extern const Form<std::chrono::minutes> kTimeOfDay;
extern const Form<Address> kAddress;
extern const Form<Upstream> kUrl;
extern const Form<ClientAuth> kClientAuth;
extern const Form<LogLevel> kLogLevel;
extern const Form<LogFormat> kLogFormat;
extern const Form<OnOutage> kOnOutage;

}  // namespace forms
}  // namespace respite::config
