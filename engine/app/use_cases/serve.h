// The far end of a RemoteLink: `copyscope serve`.
#pragma once

namespace copyscope {

/// Answers requests from stdin on stdout. When stdin ends, it stops whatever it has started, and returns.
void serve();

}  // namespace copyscope
