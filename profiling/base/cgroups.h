#pragma once

#include <fstream>
#include <string>
#include <vector>

namespace copyscope {

/// The folders of this process's control groups and of their ancestors, whose limits apply as well. In a
/// container only the top one may exist. `root` is the folder that holds proc and sys.
inline std::vector<std::string> cgroup_folders(const std::string& root) {
  std::vector<std::string> folders;
  std::ifstream file(root + "/proc/self/cgroup");
  // A line is NUMBER:CONTROLLERS:PATH. Version 1 has a mount for each line, and version 2 names no
  // controller.
  for (std::string number, controllers, path;
       std::getline(file, number, ':') && std::getline(file, controllers, ':') && std::getline(file, path);) {
    std::string mount = root + "/sys/fs/cgroup/";
    mount += controllers;
    for (; path.find('/') != std::string::npos; path.erase(path.rfind('/'))) folders.push_back(mount + path);
    folders.push_back(mount);
  }
  return folders;
}

}  // namespace copyscope
