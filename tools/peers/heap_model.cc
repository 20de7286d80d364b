// The machine's limit: one heap of plain values in C++, with no tasks, no learning and no records.
#include <cstdio>
#include <ctime>
#include <fstream>
#include <queue>
#include <random>
#include <string>
#include <vector>

const double kTransmit = 1000 * 8 / 100e6, kQueue = 100;

struct Port {
  int from, to;
  double delay, busy_until;
};

struct Event {
  double at;
  int here, target;
  bool operator<(const Event& other) const { return at > other.at; }
};

// For each target and node, the port of the shortest path, by Bellman and Ford.
std::vector<std::vector<int>> Routes(const std::vector<Port>& ports, int nodes) {
  std::vector routes(nodes, std::vector(nodes, -1));
  for (int target = 0; target < nodes; target++) {
    std::vector cost(nodes, 1e18);
    cost[target] = 0;
    for (bool changed = true; changed;) {
      changed = false;
      for (size_t i = 0; i < ports.size(); i++) {
        double through = cost[ports[i].to] + ports[i].delay + kTransmit;
        if (through < cost[ports[i].from]) {
          cost[ports[i].from] = through;
          routes[target][ports[i].from] = i;
          changed = true;
        }
      }
    }
  }
  return routes;
}

int main(int, char** argv) {
  std::ifstream file(argv[1]);
  std::string line;
  std::getline(file, line);
  std::vector<Port> ports;
  int nodes = 0, a, b;
  for (double ms; std::getline(file, line) && sscanf(line.c_str(), "%d,%d,%lf", &a, &b, &ms) == 3;) {
    ports.push_back({a, b, ms / 1e3, 0});
    ports.push_back({b, a, ms / 1e3, 0});
    nodes = std::max(nodes, std::max(a, b) + 1);
  }
  auto routes = Routes(ports, nodes);
  std::mt19937 rng(1);
  std::exponential_distribution<> gap(atof(argv[2]));
  std::priority_queue<Event> events;
  events.push({0, -1, -1});
  long hops = 0;

  std::clock_t start = std::clock();
  for (double end = atof(argv[3]); events.top().at < end;) {
    auto [now, here, target] = events.top();
    events.pop();
    if (here < 0) {
      events.push({now + gap(rng), -1, -1});
      here = rng() % nodes;
      target = (here + 1 + rng() % (nodes - 1)) % nodes;
    } else {
      hops++;
    }
    if (here == target) continue;
    Port& port = ports[routes[target][here]];
    if (port.busy_until - now <= kQueue * kTransmit) {
      port.busy_until = std::max(port.busy_until, now) + kTransmit;
      events.push({port.busy_until + port.delay, port.to, target});
    }
  }
  printf("{\"hops\": %ld, \"cpu_s\": %.6f}\n", hops, double(std::clock() - start) / CLOCKS_PER_SEC);
}
