topology: {source: topozoo/Abilene, defaults: {bandwidth: 10Mbps}}
traffic: [{from: Seattle, to: New York, rate: 200}]
events: [{at: 2s, fail: [Denver, Kansas City]}]
warmup: 1s
duration: 5s
