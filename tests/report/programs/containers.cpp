// Inlines many templates, some of whose addresses lie in the C++ library.
#include <algorithm>
#include <map>
#include <sstream>
#include <vector>

int main() {
  std::map<std::string, std::vector<int>> groups;
  for (int i = 0; i < 60; i++) {
    std::ostringstream name;
    name << "group " << i % 3;
    groups[name.str()].push_back(i * 37 % 101);
  }
  for (auto &group : groups)
    std::sort(group.second.begin(), group.second.end());
}
