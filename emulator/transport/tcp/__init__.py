"""TCP. docs/tcp.md lists the RFCs that it follows. These are its smaller departures from them:

- As in Linux, the first window has no cap of 14,600 bytes, and duplicate ACKs open the window once
  reordering has been seen.
- There is no restart after idle time, since a sender always has data.
- SACKs are kept at a time-out, since a receiver discards nothing. Their blocks add no bytes to an ACK.
- RACK's least round trip never expires, and its timer waits for the first late segment, not the last.
- Proportional rate reduction has no conservative bound, and the first retransmission goes at once.
- An undo does not test for packets that the network copied, since it copies none.
- A mark never takes the window below two segments, and the receive window never changes.
"""
