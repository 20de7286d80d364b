// Long TCP transfers across a dumbbell on ns-3, set up as qroute's is.
// Arguments: algorithm, bit/s, round trip in ms, queue in packets, loss, seconds, warm-up seconds, seed,
// transfers, discipline, and 1 for ECN.
#include "ns3/applications-module.h"
#include "ns3/core-module.h"
#include "ns3/internet-module.h"
#include "ns3/network-module.h"
#include "ns3/point-to-point-module.h"
#include "ns3/traffic-control-module.h"

#include <ctime>
#include <unordered_map>

using namespace ns3;

int main(int, char** argv) {
  bool cubic = std::string(argv[1]) == "cubic";
  double bits = atof(argv[2]), roundTrip = atof(argv[3]), loss = atof(argv[5]);
  double seconds = atof(argv[6]), warmup = atof(argv[7]);
  RngSeedManager::SetRun(atoi(argv[8]));
  // Linux's Reno counts the segments acknowledged, as qroute's does.
  Config::SetDefault("ns3::TcpL4Protocol::SocketType", StringValue(cubic ? "ns3::TcpCubic" : "ns3::TcpLinuxReno"));
  Config::SetDefault("ns3::TcpSocket::SegmentSize", UintegerValue(1458));  // 1,500 with IP, TCP and PPP
  Config::SetDefault("ns3::TcpSocketBase::Timestamp", BooleanValue(false));
  Config::SetDefault("ns3::TcpSocket::DelAckTimeout", TimeValue(MilliSeconds(40)));
  Config::SetDefault("ns3::TcpSocket::SndBufSize", UintegerValue(8 << 20));
  Config::SetDefault("ns3::TcpSocket::RcvBufSize", UintegerValue(8 << 20));
  std::string discipline = argv[10];
  bool marks = atoi(argv[11]), isFifo = discipline == "fifo";
  Config::SetDefault("ns3::TcpSocketBase::UseEcn", StringValue(marks ? "On" : "Off"));
  StringValue limit(std::string(argv[4]) + "p");
  TrafficControlHelper aqm;
  if (discipline == "red") {
    // qroute's defaults, with the spacing of drops that the paper has.
    aqm.SetRootQueueDisc("ns3::RedQueueDisc", "MaxSize", limit, "UseEcn", BooleanValue(marks), "MinTh",
                         DoubleValue(atof(argv[4]) / 12), "MaxTh", DoubleValue(atof(argv[4]) / 4), "LInterm",
                         DoubleValue(10), "Wait", BooleanValue(false), "MeanPktSize", UintegerValue(1500),
                         "LinkBandwidth", DataRateValue(DataRate(uint64_t(bits))));
  } else {
    aqm.SetRootQueueDisc(discipline == "codel" ? "ns3::CoDelQueueDisc" : "ns3::FqCoDelQueueDisc", "MaxSize", limit,
                         "UseEcn", BooleanValue(marks));
  }
  static double waited = 0, served = 0, from = warmup;
  // Until it is sent, so the wait counts the packet that the device holds behind the discipline.
  static std::unordered_map<const Packet*, double> cameAt;
  void (*noteArrival)(Ptr<const QueueDiscItem>) = [](Ptr<const QueueDiscItem> item) {
    cameAt[PeekPointer(item->GetPacket())] = Simulator::Now().GetSeconds();
  };
  void (*noteWait)(Ptr<const Packet>) = [](Ptr<const Packet> packet) {
    double now = Simulator::Now().GetSeconds();
    if (now >= from) waited += now - cameAt.at(PeekPointer(packet)), served++;
  };

  NodeContainer nodes(4);
  InternetStackHelper stack;
  stack.SetIpv6StackInstall(false);
  stack.Install(nodes);
  Ipv4AddressHelper subnet("10.0.0.0", "255.255.255.252");
  Ipv4Address receiver;
  for (int hop = 0; hop < 3; hop++) {
    bool bottleneck = hop == 1;
    PointToPointHelper link;
    bool hasAqm = bottleneck && !isFifo;
    if (!hasAqm) link.DisableFlowControl();
    link.SetDeviceAttribute("DataRate", DataRateValue(DataRate(uint64_t(bottleneck ? bits : 10 * bits))));
    link.SetChannelAttribute("Delay", TimeValue(Seconds(roundTrip / (bottleneck ? 4e3 : 8e3))));
    link.SetQueue("ns3::DropTailQueue", "MaxSize", hasAqm ? StringValue("1p") : bottleneck ? limit : StringValue("10000p"));
    NetDeviceContainer devices = link.Install(nodes.Get(hop), nodes.Get(hop + 1));
    if (hasAqm) {
      aqm.Install(devices).Get(0)->TraceConnectWithoutContext("Enqueue", MakeCallback(noteArrival));
      devices.Get(0)->TraceConnectWithoutContext("PhyTxBegin", MakeCallback(noteWait));
    }
    for (int end = 0; bottleneck && loss && end < 2; end++) {
      auto errors = CreateObject<RateErrorModel>();
      errors->SetUnit(RateErrorModel::ERROR_UNIT_PACKET);
      errors->SetRate(loss);
      devices.Get(end)->SetAttribute("ReceiveErrorModel", PointerValue(errors));
    }
    receiver = subnet.Assign(devices).GetAddress(1);
    subnet.NewNetwork();
  }
  Ipv4GlobalRoutingHelper::PopulateRoutingTables();

  BulkSendHelper source("ns3::TcpSocketFactory", InetSocketAddress(receiver, 9));
  source.SetAttribute("SendSize", UintegerValue(10 * 1458));
  for (int transfer = 0; transfer < atoi(argv[9]); transfer++) source.Install(nodes.Get(0));
  PacketSinkHelper sinks("ns3::TcpSocketFactory", InetSocketAddress(Ipv4Address::GetAny(), 9));
  auto sink = DynamicCast<PacketSink>(sinks.Install(nodes.Get(3)).Get(0));
  uint64_t inWarmup = 0;
  Simulator::Schedule(Seconds(warmup), [&] { inWarmup = sink->GetTotalRx(); });

  std::clock_t started = std::clock();
  Simulator::Stop(Seconds(seconds));
  Simulator::Run();
  printf("{\"goodput_bps\": %f, \"wait_ms\": %f, \"cpu_s\": %f}\n",
         8.0 * (sink->GetTotalRx() - inWarmup) / (seconds - warmup), served ? 1e3 * waited / served : 0,
         double(std::clock() - started) / CLOCKS_PER_SEC);
}
