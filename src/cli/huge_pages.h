#pragma once

namespace millrace {

/// Whether the heap, as large as it is now, is to be kept in huge pages. They spare a small job
/// thousands of page faults, and a large one the page walks of reading keyed state at random. But
/// they waste memory that a tight budget cannot spare.
void use_huge_pages(bool wanted);

}  // namespace millrace
