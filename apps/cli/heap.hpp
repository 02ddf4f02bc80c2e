#pragma once

namespace kreco::apps {

/// Has the C library keep one heap that begins in huge pages, and reuse what is freed. Else a short run spends up to a
/// fifth of its time on page faults. Call it first, and only in a process of our own.
void use_huge_page_heap();

}  // namespace kreco::apps
