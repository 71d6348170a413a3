# First: stalwart sources build documents --out handbook.index
agents:
  desk:
    on_unread: answer
    rephrase: false                    # answer at once, without asking for other words
answers:
  index: ./handbook.index
