# First: stalwart sources build documents --out handbook.index
agents:
  desk:
    on_unread: answer
answers:
  index: ./handbook.index
