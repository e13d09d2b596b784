--!strict
-- The events of one link that the backend has not acknowledged. An event's sequence number is its
-- index plus `ackedCount`, so removing an unsent event leaves no gap.

local Wire = require(script.Parent.Wire)

type Entry = Wire.Entry

-- An event is due once its maximum delay has passed.
export type Item = { entry: Entry, isDue: boolean }

local Outbox = {}
Outbox.__index = Outbox

type Fields = { items: { Item }, ackedCount: number }
export type Outbox = typeof(setmetatable({} :: Fields, Outbox))

function Outbox.new(): Outbox
	local fields: Fields = { items = {}, ackedCount = 0 }
	return setmetatable(fields, Outbox)
end

function Outbox.getSize(self: Outbox): number
	return #self.items
end

function Outbox.addEntry(self: Outbox, entry: Entry, isDue: boolean): Item
	local item = { entry = entry, isDue = isDue }
	table.insert(self.items, item)
	return item
end

function Outbox.removeEntries(self: Outbox, shouldRemove: (entry: Entry) -> boolean)
	local remaining = {}
	for _, item in self.items do
		if not shouldRemove(item.entry) then
			table.insert(remaining, item)
		end
	end
	self.items = remaining
end

function Outbox.getOldestEntries(self: Outbox, maxCount: number): { Entry }
	local entries = {}
	for index = 1, math.min(#self.items, maxCount) do
		entries[index] = self.items[index].entry
	end
	return entries
end

function Outbox.acknowledgeEntries(self: Outbox, count: number)
	self.ackedCount += count
	self.items = table.move(self.items, count + 1, #self.items, 1, {})
end

-- Returns the sequence number of the last due event, or nil if no unacknowledged event is due.
function Outbox.getLastDueSequence(self: Outbox): number?
	for index = #self.items, 1, -1 do
		if self.items[index].isDue then
			return self.ackedCount + index
		end
	end
	return nil
end

return Outbox
