// Takes the place of RE2's util/logging.h, whose streams would bring locales into the module.
#pragma once
#define UTIL_LOGGING_H_

struct DiscardedLog {
  template <class T>
  const DiscardedLog& operator<<(const T& /*value*/) const {
    return *this;
  }
};

#define LOG(severity) \
  while (false) DiscardedLog()
#define CHECK_EQ(a, b) ((void)0)
#define DCHECK(condition) ((void)0)
#define DCHECK_EQ(a, b) ((void)0)
#define DCHECK_NE(a, b) ((void)0)
#define DCHECK_LE(a, b) ((void)0)
#define DCHECK_LT(a, b) ((void)0)
#define DCHECK_GE(a, b) ((void)0)
#define DCHECK_GT(a, b) ((void)0)
