// A name that would break a page which did not treat it as text.
#pragma once

#include <doctest/doctest.h>

#include <string>

namespace pomona::test {

inline const std::string hostile_name = R"(</script><script>alert("x")</script><!-- &amp; ' <b>)";

inline int occurrences(const std::string& page, const std::string& part) {
  int count = 0;
  for (std::size_t at = page.find(part); at != std::string::npos; at = page.find(part, at + 1)) ++count;
  return count;
}

inline void check_stays_text(const std::string& page, int own_scripts) {
  CHECK(occurrences(page, "&lt;/script&gt;&lt;script&gt;alert(&quot;x&quot;)&lt;/script&gt;&lt;!-- &amp;amp; ' ") > 0);
  CHECK(occurrences(page, "<script") == own_scripts);
  CHECK(occurrences(page, "</script") == own_scripts);
  CHECK(occurrences(page, "<!--") == 0);
}

}  // namespace pomona::test
