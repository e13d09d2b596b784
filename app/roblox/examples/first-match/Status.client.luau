local player = game:GetService("Players").LocalPlayer

player.AttributeChanged:Connect(function(name)
	if name == "MusterState" or name == "MusterStatus" then
		local detail = player:GetAttribute("MusterStatus") or player:GetAttribute("MusterReason")
		print(player:GetAttribute("MusterState"), detail or "")
	end
end)
